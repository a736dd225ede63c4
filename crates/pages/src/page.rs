//! A page, written once as Markdown and saved as that and as HTML.

use std::path::Path;

use anyhow::Result;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

use crate::chart::Chart;
use crate::provenance::Provenance;

/// Methods that take Markdown expect a user's words to have passed through [`text`] or [`code`].
pub struct Page {
    name: String,
    title: String,
    markdown: String,
    /// The files of its plots, and their contents.
    plots: Vec<(String, String)>,
}

impl Page {
    /// The page named `README` is a folder's front page, and `index.html` in HTML.
    pub fn new(name: &str, title: &str) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            markdown: format!("# {}\n", text(title)),
            plots: Vec::new(),
        }
    }

    pub fn heading(&mut self, markdown: &str) {
        self.paragraph(format!("## {markdown}"));
    }

    pub fn paragraph(&mut self, markdown: impl AsRef<str>) {
        self.markdown += &format!("\n{}\n", markdown.as_ref());
    }

    pub fn source(&mut self, language: &str, source: &str) {
        self.paragraph(format!("```{language}\n{}\n```", source.trim_end()));
    }

    pub fn table(
        &mut self,
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl AsRef<[String]>>,
    ) {
        let line = |cells: &[String]| {
            cells.iter().fold("|".into(), |line: String, cell| {
                format!("{line} {} |", cell.replace('|', "\\|"))
            })
        };
        let header: Vec<_> = header.into_iter().map(Into::into).collect();
        let head = [line(&header), format!("|{}", "---|".repeat(header.len()))];
        let body = rows.into_iter().map(|row| line(row.as_ref()));
        self.paragraph(head.into_iter().chain(body).collect::<Vec<_>>().join("\n"));
    }

    pub fn chart(&mut self, name: &str, chart: &Chart) -> Result<()> {
        let file = format!("plots/{name}.svg");
        self.paragraph(format!("![{}]({file})", text(&chart.title)));
        self.plots.push((file, chart.to_svg()?));
        Ok(())
    }

    /// Ends the page with what made it.
    pub fn sign(&mut self, Provenance { command, version, rom, card, card_run }: &Provenance) {
        let card = card.as_deref().map_or("none; the results are the model's".into(), text);
        let earlier = card_run.as_deref().map(|run| {
            format!(
                " The card's figures are stored ones, from {}; no card ran for this page.",
                code(run)
            )
        });
        let earlier = earlier.unwrap_or_default();
        self.paragraph(format!(
            "---\n\nMade by {}, version {version}. ROM: {}. Card: {card}.{earlier}",
            code(command),
            text(rom)
        ));
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        for (file, svg) in &self.plots {
            mufu_files::write(&folder.join(file), svg)?;
        }
        let file = format!("{}.md", self.name);
        mufu_files::write(&folder.join(html_name(&file)), self.to_html())?;
        mufu_files::write(&folder.join(file), &self.markdown)
    }

    /// HTML with the plots inside it, for a notebook.
    pub fn to_fragment(&self) -> String {
        let (mut plots, mut in_image) = (self.plots.iter(), false);
        let events = self.events().filter_map(|event| match event {
            Event::Start(Tag::Image { .. }) => {
                in_image = true;
                plots.next().map(|(_, svg)| Event::Html(svg.as_str().into()))
            }
            Event::End(TagEnd::Image) => {
                in_image = false;
                None
            }
            other => (!in_image).then_some(other),
        });
        let mut fragment = String::new();
        // A title would be too loud beside a notebook's own headings.
        html::push_html(
            &mut fragment,
            events.skip_while(|event| !matches!(event, Event::End(TagEnd::Heading(_)))).skip(1),
        );
        fragment
    }

    fn events(&self) -> impl Iterator<Item = Event<'_>> {
        Parser::new_ext(&self.markdown, Options::ENABLE_TABLES).map(|event| match event {
            Event::Start(Tag::Link { link_type, dest_url, title, id }) => Event::Start(Tag::Link {
                link_type,
                dest_url: html_name(&dest_url).into(),
                title,
                id,
            }),
            Event::Html(markup) | Event::InlineHtml(markup) => Event::Text(markup),
            other => other,
        })
    }

    fn to_html(&self) -> String {
        let mut page =
            String::from("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>");
        html::push_html(&mut page, [Event::Text(self.title.as_str().into())].into_iter());
        page += concat!("</title>\n<style>\n", include_str!("page.css"), "</style>\n");
        html::push_html(&mut page, self.events());
        page
    }
}

fn html_name(file: &str) -> String {
    match file.strip_suffix(".md") {
        Some("README") => "index.html".into(),
        Some(name) => format!("{name}.html"),
        None => file.into(),
    }
}

/// Markdown that shows these words as they are.
pub fn text(words: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '#' | '~' | '$' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    words.chars().map(escape).collect()
}

/// Markdown that shows these words as code.
pub fn code(words: &str) -> String {
    let words = words.replace(char::is_control, " ");
    let longest = words.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{words}{pad}{fence}")
}
