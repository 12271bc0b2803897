SURCHARGES = {}


def surcharge(contents):
    def register(rule):
        SURCHARGES[contents] = rule
        return rule

    return register


def share(cents, percent):
    return cents * percent // 100


@surcharge("glass")
def padding(cents):
    return max(150, share(cents, 20))


@surcharge("batteries")
def hazard(cents):
    return 900


@surcharge("jewellery")
def insurance(cents):
    return share(cents, 60)
