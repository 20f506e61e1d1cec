"""The suite `service`."""
