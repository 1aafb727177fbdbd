people:
  manager: {telegram: 1003}

clients:
  shop: {secret_env: SHOP_SECRET, actions: [refund]}

webhooks:
  - {url_env: WEBHOOK_URL, secret_env: WEBHOOK_SECRET, events: [confirmed]}

# The tests of the guides replace all from here on.
actions:
  refund:
    slots:
      order: {type: string, max_length: 64, required: true}
      amount: {type: number, min: 0, required: true, adjust: lower}
      notify: {type: boolean}
      items: {type: text, max_length: 1000}
    wordings:
      en: ["Refund {amount} USD for order {order}?"]
    steps:
      - {name: manager, approvers: [manager]}
