"""Memory inside other tools: hooks, MCP, the llm plugin and chat."""
