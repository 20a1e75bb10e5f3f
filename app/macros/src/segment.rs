//! `#[segment]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{GenericArgument, ItemImpl, PathArguments, Token, Type};

const TRAITS: [&str; 6] = ["Start", "Inspect", "Change", "Connector", "ChangingConnector", "Finish"];

#[derive(Default)]
pub(crate) struct Options {
    name: Option<String>,
    types: Vec<Type>,
}

impl Options {
    pub(crate) fn parse(&mut self, meta: &syn::meta::ParseNestedMeta<'_>) -> syn::Result<()> {
        if meta.path.is_ident("name") {
            self.name = Some(crate::checked(&meta.value()?.parse()?)?);
        } else if meta.path.is_ident("types") {
            let list;
            syn::parenthesized!(list in meta.input);
            self.types.extend(Punctuated::<Type, Token![,]>::parse_terminated(&list)?);
        } else {
            return Err(meta.error("expected `name = \"...\"` or `types(...)`"));
        }
        Ok(())
    }
}

pub(crate) fn expand(options: Options, item: &ItemImpl) -> syn::Result<TokenStream> {
    let implemented = item.trait_.as_ref().and_then(|(_, path, _)| path.segments.last());
    let Some(implemented) = implemented.filter(|last| TRAITS.iter().any(|name| last.ident == name)) else {
        let message = format!("`#[segment]` goes on an `impl` of one of `{}`", TRAITS.join("`, `"));
        return Err(syn::Error::new(item.self_ty.span(), message));
    };
    let named = match &implemented.arguments {
        PathArguments::AngleBracketed(list) => list.args.first(),
        _ => None,
    };
    let types = match (item.generics.params.is_empty(), options.types.is_empty(), named) {
        (true, true, Some(GenericArgument::Type(named))) => vec![named.clone()],
        (true, true, _) => vec![syn::parse_quote!(::potok::execution::AnyType)],
        (false, false, _) => options.types,
        _ => {
            let message = "a generic `impl`, and no other, lists its pipeline types: `#[segment(types(A, B))]`";
            return Err(syn::Error::new(implemented.span(), message));
        }
    };
    let segment = &item.self_ty;
    let own_name = if let Type::Path(own) = &**segment { own.path.segments.last() } else { None };
    let name = options.name.or(own_name.map(|last| crate::snake_case(&last.ident)));
    let name = name.ok_or_else(|| syn::Error::new(segment.span(), "a segment is a struct"))?;
    let (kind, about) = (format_ident!("{}", crate::snake_case(&implemented.ident)), crate::summary(&item.attrs));
    let registrations = types.iter().map(
        |of| quote_spanned!(of.span()=> ::potok::__private::SegmentRegistration::#kind::<#segment, #of>((#name, #about))),
    );
    Ok(quote! {
        #item
        #(::potok::__private::inventory::submit! { #registrations })*
    })
}
