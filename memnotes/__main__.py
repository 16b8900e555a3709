from memnotes.cli.launch import main

main()
