"""`sks import`: takes over skills that were installed with `npx skills`."""
