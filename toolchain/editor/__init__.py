"""What editors need: the language server, a lexer for Pygments, and in `vscode/` an extension with a TextMate grammar.

Nothing is imported here, since the server needs pygls and the lexer does not.
"""
