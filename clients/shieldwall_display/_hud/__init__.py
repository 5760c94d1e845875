"""What is drawn over the table: help, the score and debug figures."""
