"""Everything that touches the outside: git, Gerrit, files and the terminal."""
