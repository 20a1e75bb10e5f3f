//! The attributes that register functions and services, and the derive for inputs. Use them through `potok`.

mod function;
mod input;

use heck::ToSnakeCase;
use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemStruct, parse_macro_input};

/// Makes a struct a process function, registered under its name in snake case.
///
/// Its fields declare its state, timers, outputs, parameters and services. `#[name = "..."]` on a field sets the name
/// that the YAML and the store use.
///
/// | Argument | Meaning |
/// |---|---|
/// | `name = "..."` | the name that the YAML uses |
/// | `hooks` | it implements `Hooks` |
/// | `sync` | it implements `SyncHook` |
/// | `ids` | it reads message ids, which then cross repartition topics with the messages |
#[proc_macro_attribute]
pub fn function(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut options = function::Options::default();
    let parser = syn::meta::parser(|meta| options.parse(&meta));
    parse_macro_input!(arguments with parser);
    function::expand(options, parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Registers a struct that implements `Provider` under its name in snake case, which is its `type` in the YAML.
#[proc_macro_attribute]
pub fn service(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    let item = parse_macro_input!(item as ItemStruct);
    let (ident, name) = (&item.ident, snake_case(&item.ident));
    quote! {
        #item
        ::potok::__private::inventory::submit! { ::potok::__private::ServiceRegistration::of::<#ident>(#name) }
    }
    .into()
}

/// Makes an enum the input of a function. Each variant holds one message type, `Fired` or `Visit`, and its name in
/// snake case is that of an input in the YAML, or of a timer field. `#[name = "..."]` sets another.
#[proc_macro_derive(Input, attributes(name))]
pub fn input(item: TokenStream) -> TokenStream {
    input::expand(&parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn snake_case(ident: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string().to_snake_case()
}

/// The names of fields or variants: each `#[name]`, or else the identifier. No two may be the same.
fn names<'a>(items: impl Iterator<Item = (&'a syn::Ident, &'a [syn::Attribute])>) -> syn::Result<Vec<String>> {
    let mut names = Vec::new();
    for (ident, attributes) in items {
        let name = match attributes.iter().find(|attribute| attribute.path().is_ident("name")) {
            Some(attribute) => {
                checked(&syn::parse2(quote::ToTokens::to_token_stream(&attribute.meta.require_name_value()?.value))?)?
            }
            None => snake_case(ident),
        };
        if names.contains(&name) {
            return Err(syn::Error::new(ident.span(), format!("the name `{name}` is used twice")));
        }
        names.push(name);
    }
    Ok(names)
}

fn checked(name: &syn::LitStr) -> syn::Result<String> {
    let text = name.value();
    if text.is_empty() || !text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-') {
        return Err(syn::Error::new(name.span(), "a name is made of letters, digits, `_` and `-`"));
    }
    Ok(text)
}
