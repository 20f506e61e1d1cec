"""The suite `tasks`."""
