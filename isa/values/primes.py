"""The test of a modulus that a user gives."""

# These decide every number below 3·10^24 (Sorenson and Webster, 2017), and find any slip of the pen above that.
BASES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)


def is_prime(number: int) -> bool:
    """Miller and Rabin's test."""
    if number <= BASES[-1]:
        return number in BASES
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    for base in BASES:
        power = pow(base, (number - 1) >> twos, number)
        if power == 1:
            continue
        for _ in range(twos):
            if power == number - 1:
                break
            power = power * power % number
        else:
            return False
    return True
