models:
  a: {provider: xai, api_key: ${KEY}}
