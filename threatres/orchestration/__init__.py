"""The Dagster shell: its instance, the assembled graph, and the runner that commands use."""
