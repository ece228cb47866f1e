from voxscreen.cli.main import main

main()
