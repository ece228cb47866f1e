"""Who is calling: logins, tokens and the limits on guessing."""
