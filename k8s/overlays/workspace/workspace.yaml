version: 1
workspace: acme
env: test

connections:
  shop:
    target: open_api
    base_url: http://shop.vendors.svc:9000 # such as "counterfoil demo-vendor", in a namespace named vendors
    spec: shop.openapi.yaml
    auth: { scheme: bearer, secret: SHOP_TOKEN }
    allow_private: true

agents:
  support: { groups: [support], tools: ['shop.*'] }
