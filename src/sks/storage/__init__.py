"""What `sks` keeps for the user, and the one way in which it changes skills and settings.

An operation adds `steps` to a `plan`. `plan.carry_out` asks for consent, and hands them to `jobs`,
which takes all of them or none. The other modules are about one kind of stored file each.
"""
