from dflweb.cli import main

main()
