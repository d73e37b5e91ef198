"""Reading and writing CSV, workbooks and JSON."""
