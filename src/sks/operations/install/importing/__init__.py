"""Takes the skills that `npx skills` installed into `sks`'s lock, which is what `sks import` does.

The operation is in `take_over`. `npx_lock` reads that tool's lock files, `standing` finds where a
skill is, and `origin` works out which version of its source it is, with the help of `npx_hash`.
"""
