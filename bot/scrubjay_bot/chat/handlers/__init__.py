"""What each question, command, click and upload does, on any platform."""
