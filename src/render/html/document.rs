//! What every page has around its body.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// `style` is ours, and is not escaped.
pub fn document(title: &str, style: &'static str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("report.css"))) (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    page.into_string()
}
