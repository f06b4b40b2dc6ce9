# yaml-language-server: $schema=../suites/schema.json
# What the reference server does, as an example of a team's own suite:
#   mcproof check reference --suite reference-server/suite.yaml
format: 1
title: The shop
checks:
  - id: shop/search-feeds-inventory
    summary: A product that a search finds is in stock, under the same id and title.
    exchanges:
      - call: search_products
        arguments: { query: rain jacket }
        expect:
          match: { structuredContent: { success: true, total_matches: 1 } }
        capture:
          id: $.structuredContent.results[0].id
          title: $.structuredContent.results[0].title
      - call: check_inventory
        arguments: { product_id: "{{id}}" }
        expect:
          match:
            structuredContent:
              found: true
              product: { id: "{{id}}", title: "{{title}}", available: true }
      - read: "catalog://products/{{id}}"
        expect:
          values:
            $.contents[0].text.title: "{{title}}"

  - id: shop/empty-search-is-no-error
    summary: A search that finds nothing succeeds, and suggests what to try.
    fix: Keep isError for calls that went wrong. A model that sees it retries instead of telling the user.
    exchanges:
      - call: search_products
        arguments: { query: submarine }
        expect:
          isError: false
          match: { structuredContent: { success: true, results: [], total_matches: 0 } }
          patterns:
            $.structuredContent.suggestion: \w

  - id: shop/search-keeps-to-its-filters
    summary: A search returns only products that are in stock and within the price.
    exchanges:
      - call: search_products
        arguments: { query: "women's", max_price: 100 }
        expect:
          schemas:
            $.structuredContent.results[*].price: { type: number, maximum: 100 }
          absent:
            - $.structuredContent.results[?@.title == "Women's Hiking Pants"]

  - id: shop/unknown-product-is-no-error
    summary: An id that no product has is an answer, and an impossible id is an error.
    exchanges:
      - call: check_inventory
        arguments: { product_id: 999 }
        expect:
          values:
            $.structuredContent.found: false
      - call: check_inventory
        arguments: { product_id: 0 }
        expect:
          isError: true
          values:
            $.structuredContent.error: invalid_id

  - id: shop/bad-arguments-refused
    summary: A search without a query is refused, by either channel.
    exchanges:
      - call: search_products
        expect:
          - { isError: true, match: { structuredContent: { error: invalid_arguments } } }
          - { error: -32602, patterns: { $.message: ^Invalid arguments } }

  - id: shop/reserving-needs-consent
    summary: A client that cannot ask the user reserves nothing.
    exchanges:
      - call: reserve_product
        arguments: { product_id: 1 }
        expect: { answer: refusal }
      - call: check_inventory
        arguments: { product_id: 1 }
        expect:
          values:
            $.structuredContent.product.available: true

  - id: shop/recommendation-names-the-need
    level: should
    summary: The prompt passes the shopper's need on.
    exchanges:
      - prompt: recommend_products
        arguments: { need: a warm hat }
        expect:
          patterns:
            $.messages[0].content.text: "needs: a warm hat$"

  - id: shop/survives-a-broken-frame
    summary: After a frame that is not JSON, the shop still answers.
    exchanges:
      - raw: '{"jsonrpc": "2.0", "id":'
        expect: { error: -32700 }
      - read: catalog://summary
        expect:
          match: { contents: [{ text: { products: 7 } }] }
