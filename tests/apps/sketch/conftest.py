import pytest

from apps.sketch.sketching import Person, new_table


@pytest.fixture
def table():
    return new_table()


@pytest.fixture
def ann(table):
    return Person(table, "mouse-remote-ann")


@pytest.fixture
def bob(table, ann):
    return Person(table, "mouse-remote-bob")
