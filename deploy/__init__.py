"""Set-up scripts for a checkout. They start processes and download, so they stay out of the wheel."""
