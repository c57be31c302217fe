"""The architecture `strips`, which reads short windows of a walk and embeds each horizontal strip of the body."""
