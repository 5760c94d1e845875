import pytest

from shieldwall_server.api import Circle, Look, World


def test_a_look_in_place_of_an_entity_and_a_result_in_place_of_a_function_fail_at_once():
    world = World((800, 500), 0)
    with pytest.raises(TypeError, match="an Entity, not a Look"):
        world.add(Look(Circle(5)))
    with pytest.raises(TypeError, match="a function to call later, not None"):
        world.after(2, None)
