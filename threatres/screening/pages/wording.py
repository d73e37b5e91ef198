"""What screening adds to the templates."""

OPTION_LABELS = {
    "--name-column": "“Name column”",
    "--domain-column": "“Domain column”",
    "--as-of": "“Accept data as of”",
    "--since": "“Incidents since”",
}
