"""Whether the code that a pill is about has changed since the pill was known to hold."""
