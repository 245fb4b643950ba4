halt @3                                         ;! 1 no debug note @3
