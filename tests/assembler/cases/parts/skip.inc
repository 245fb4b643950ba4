.macro skip_to target
    branch over
    jump target
over:
.end
.macro misspelt
    move m2[0], rrr
.end
