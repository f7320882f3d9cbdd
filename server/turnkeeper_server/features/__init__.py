"""One folder for each subject. A feature imports only those below it."""
