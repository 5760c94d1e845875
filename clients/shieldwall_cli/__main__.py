from shieldwall_cli._main import main

main()
