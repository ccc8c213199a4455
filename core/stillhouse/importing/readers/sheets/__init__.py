"""Spreadsheets: `xlsx` and `ods` each fill a `Sheet` with what its cells show."""
