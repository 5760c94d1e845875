"""`shieldwall config`: print a config file with every setting explained."""

from shieldwall._config.schema import check_config
from shieldwall._config.settings import read_toml
from shieldwall_cli._common import options as o
from shieldwall_cli._common.config_file import commented_config, with_changes


def config(config: o.ConfigFile = None) -> None:
    """Print a config with every setting and its meaning, and with the values of --config."""
    text = commented_config()
    if config:
        from shieldwall_server._facade import first_start

        first_start(check_config(values := read_toml(config), config), None, 0)  # as a server does
        apps = {f"apps.{name}": rules for name, rules in values.pop("apps", {}).items()}
        values.pop("version", None)
        text = with_changes(text, values | apps)
    print(text, end="")
