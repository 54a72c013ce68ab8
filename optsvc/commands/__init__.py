"""One module per command. Each imports its machinery only when it runs, so help is instant."""
