//! `#[pipeline_type]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ItemStruct, Type};

#[derive(Default)]
pub(crate) struct Options {
    name: Option<String>,
    input: Option<Type>,
    record: Option<Type>,
    result: Option<Type>,
    subject: Option<Expr>,
    reading: bool,
}

impl Options {
    pub(crate) fn parse(&mut self, meta: &syn::meta::ParseNestedMeta<'_>) -> syn::Result<()> {
        match meta.path.get_ident().map(ToString::to_string).as_deref() {
            Some("name") => self.name = Some(crate::checked(&meta.value()?.parse()?)?),
            Some("input") => self.input = Some(meta.value()?.parse()?),
            Some("record") => self.record = Some(meta.value()?.parse()?),
            Some("result") => self.result = Some(meta.value()?.parse()?),
            Some("subject") => self.subject = Some(meta.value()?.parse()?),
            Some("reading") => self.reading = true,
            _ => return Err(meta.error("expected `input`, `record`, `result`, `subject`, `reading` or `name`")),
        }
        Ok(())
    }
}

pub(crate) fn expand(options: Options, item: &ItemStruct) -> syn::Result<TokenStream> {
    let ItemStruct { attrs, vis, ident, .. } = item;
    if !item.fields.is_empty() || !item.generics.params.is_empty() {
        return Err(syn::Error::new(ident.span(), "a pipeline type is a struct with no fields or generics"));
    }
    let input = options.input.ok_or_else(|| syn::Error::new(ident.span(), "a pipeline type needs `input = TYPE`"))?;
    let record = options.record.unwrap_or_else(|| input.clone());
    let spelt = |ty: &Type| ty.to_token_stream().to_string().replace(' ', "").replace(',', ", ");
    let types = [spelt(&input), spelt(&record), options.result.as_ref().map(spelt).unwrap_or_default()];
    let (result, results, emit) = match &options.result {
        Some(ty) => {
            (quote!(#ty), quote!(results: ::potok::Output<#ty>,), quote!(self.results.emit(at, outcome.result);))
        }
        None => (quote!(()), quote!(), quote!()),
    };
    let subject = match &options.subject {
        Some(subject) => quote!(::core::option::Option::Some(#subject)),
        None => quote!(::core::option::Option::None),
    };
    let (name, changes) = (options.name.unwrap_or_else(|| crate::snake_case(ident)), !options.reading);
    let about = crate::summary(attrs);
    Ok(quote! {
        #[::potok::function(name = #name)]
        #(#attrs)*
        #vis struct #ident {
            execution: ::potok::execution::Execution<#ident>,
            #results
            notes: ::potok::Output<::potok::execution::Note>,
        }

        impl ::potok::Process for #ident {
            type Input = #input;

            fn process(&mut self, input: #input, at: ::potok::At<'_>) -> ::potok::Result {
                let outcome = self.execution.run(input, at)?;
                #emit
                outcome.notes.into_iter().for_each(|note| self.notes.emit(at, note));
                ::core::result::Result::Ok(())
            }
        }

        impl ::potok::execution::PipelineType for #ident {
            type Input = #input;
            type Record = #record;
            type Result = #result;

            const TYPE_NAME: &'static str = #name;
            const CHANGES: bool = #changes;
            const SUBJECT: ::core::option::Option<fn(&#input) -> &str> = #subject;
        }

        ::potok::__private::inventory::submit! {
            ::potok::__private::TypeRegistration::of::<#ident>(#about, [#(#types),*])
        }
    })
}
