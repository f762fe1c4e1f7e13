"""What a person has typed to agents in a project, read from the clients' own logs."""
