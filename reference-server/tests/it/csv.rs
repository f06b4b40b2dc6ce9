//! Catalog files as people save them.

use reference_server::Products;

const HEADER: &str = "id,title,price,available\n";

fn read(csv: impl AsRef<[u8]>) -> Result<String, String> {
    Products::from_csv(csv.as_ref()).map(|products| format!("{products:?}")).map_err(|error| error.to_string())
}

#[test]
fn every_spelling_of_a_table_gives_the_same_products() {
    let text = "id,title,price,available\n1,\"Café, Large\",1299.5,true\n2,Hat,7,false\n";
    let clean = read(text).unwrap();
    assert!(clean.contains(r#"title: "Café, Large", price: 1299.5, available: true"#), "{clean}");
    for variant in [
        "\u{feff}id,title,price,available\r\n1,\"Café, Large\",1.2995E+03,TRUE\r\n2.0,Hat,7.00,FALSE",
        "ID;Title;Price;Available\r1;Café, Large;1.299,50 €;yes\r2;Hat;7,00;no\r",
        "available\tnote\tprice\ttitle\tid\n0\t\t$7\tHat\t2\n1\tnew\t$1,299.50\tCafé, Large\t1\n",
        "Stock, spring\n\n,,,\n id , title,price,available,\n\n 1 ,\"Café, Large \", 1299.5 ,Y\n,,,\n2,Hat,7,n,,\n\n",
    ] {
        assert_eq!(read(variant).as_ref(), Ok(&clean), "{variant}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), Ok(clean));
}

#[test]
fn a_bad_row_is_named_by_line_and_value() {
    for (row, start) in [
        (&b"1,Cap,5,true"[..], "id 1 is already used on line 2"),
        (b"0,Cap,5,true", "id \"0\""),
        (b"x\x1b,Cap,5,true", "id \"x\\u{1b}\""),
        (b"2,,5,true", "title \"\""),
        (b"2,Caf\xe9,5,true", "title \"Caf\u{fffd}\" is not UTF-8"),
        (b"2,\"Cap,5,true\n3,Bag,5,true", "title \"Cap,5,true\\n3,Bag,5,true\""),
        (b"2,Cap,1.299,true", "price \"1.299\""),
        (b"2,Cap,\"1,299\",true", "price \"1,299\""),
        (b"2,Cap,1.2.3,true", "price \"1.2.3\""),
        (b"2,Cap,-5,true", "price \"-5\""),
        (b"2,Cap,1e999,true", "price \"1e999\""),
        (b"2,Cap,NaN,true", "price \"NaN\""),
        (b"2,Cap,,true", "price \"\""),
        (b"2,Cap,5", "available \"\""),
        (b"2,Cap,5,soon", "available \"soon\""),
        (b"2,Cap,5,1,true", "cell \"true\""),
    ] {
        let error = read([HEADER.as_bytes(), b"1,Hat,7,true\r\n\r\n\r\n", row].concat()).unwrap_err();
        assert!(error.starts_with(&format!("line 5: {start}")), "{error}");
    }
}

#[test]
fn a_file_that_is_no_catalog_is_refused_with_the_cause() {
    for (csv, start) in [
        ("", "no header found"),
        ("1,Hat,7,true", "no header found"),
        (HEADER, "there are no products"),
        ("\nid,title,cost,available", "line 2: no column is named price"),
        ("id,title,price,Price,available", "line 1: two columns are named price"),
        (&" ".repeat((16 << 20) + 1), "the catalog is larger than the limit of 16 MiB"),
    ] {
        let error = read(csv).unwrap_err();
        assert!(error.starts_with(start), "{error}");
    }
}
