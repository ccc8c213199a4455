"""A reader for each format. To add one, write its module and name it in `choosing`."""
