"""What the readers of coding agents share: turning tool calls into actions."""
