; Each `;!` gives the column and part of the message of its line's error.
add ra rb, rr                                   ;! 8 unexpected `rb`
add ra, rb,                                     ;! 12 the line ends too early
# comment                                       ;! 1 unexpected character '#'
literal ra, 0xfg                                ;! 13 `0xfg` is not a number
.include "a\q"                                  ;! 10 bad escape
.include "a                                     ;! 10 no closing quote
.end                                            ;! 1 closes no `.macro`
.repeat 2                                       ;! 1 has no `.end`
