"""What each command does. `main` imports a module only to run it, so that `--help` is quick."""
