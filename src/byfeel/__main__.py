from byfeel.cli import main

main()
