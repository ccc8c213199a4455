from stillhouse_cli import main

main()
