"""What a shell command read, edited and did, as far as its text shows. Nothing is run or expanded."""
