from gaitkeras.cli import main

main()
