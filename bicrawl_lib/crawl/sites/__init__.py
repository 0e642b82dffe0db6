"""What holds for a whole site: its scope, its verdicts, the blacklist and people's decisions."""
