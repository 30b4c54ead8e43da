# Other profilers' files.
