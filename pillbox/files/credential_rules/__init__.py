"""The ways to recognise a credential, one to a module. `files/credentials.py` puts them together.

Each looks at a bounded stretch of text around a telling word, so the time is linear. Patterns are compiled on first
use, since most commands never need them. A text with none of the telling words (`WORDS`, and `names.STEMS`) is never
shown to the rules.
"""
