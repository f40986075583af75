"""`sks status` and the Overview page: the state of the library and of each agent."""
