"""Where an optimised image may leave the status flags inexact, judged apart from the translator."""

from iced_x86 import Decoder, FlowControl, Mnemonic, Register

STATUS = 0x3F  # as iced numbers them
LOGIC = (Mnemonic.AND, Mnemonic.OR, Mnemonic.XOR, Mnemonic.TEST)


def flags_are_dead(read, ip, after_return=(), registers=None, called=()):
    """Every way from `ip` replaces all the flags before it reads one.

    A return to a caller that was not seen goes on at each of `after_return`. With the `registers`
    at `ip`, a call there through one of them is followed. Otherwise it goes to each of `called`.
    """
    pending, seen = [(ip, ())], set()
    while pending:
        place = ip, returns = pending.pop()
        if place in seen:
            continue
        seen.add(place)
        one = Decoder(64, read(ip, 15), ip=ip).decode()
        flow, target = one.flow_control, one.near_branch_target
        if one.rflags_read & STATUS or len(returns) > 50:
            return False
        defined = one.rflags_modified & ~one.rflags_undefined
        if one.mnemonic in LOGIC or (defined & STATUS == STATUS and flow == FlowControl.NEXT):
            continue
        if flow == FlowControl.NEXT:
            pending.append((one.next_ip, returns))
        elif flow == FlowControl.UNCONDITIONAL_BRANCH:
            pending.append((target, returns))
        elif one.is_call_near:
            pending.append((target, (*returns, one.next_ip)))
        elif one.is_call_near_indirect and one.op0_register and registers and len(seen) == 1:
            pending.append((registers[one.op0_register - Register.RAX], (one.next_ip,)))
        elif one.is_call_near_indirect and called and len(seen) == 1:
            pending += [(to, (one.next_ip,)) for to in called]
        elif flow == FlowControl.RETURN:
            pending += [(to, returns[:-1]) for to in returns[-1:] or after_return]
        else:
            return False
    return True
